# What `anaume demo` runs: plain text against two values of m, on the bundled, model-written handbook.
model: HuggingFaceTB/SmolLM2-135M-Instruct
method: [blanks, text]
m: [0.5, 1]
passages: 24
tokens: 12000
draws: 8
max_blanks: 2
batch_size: 4
lr: 0.002
lora_targets: [all-linear]
validation_share: 0.1
limit: 2
cpus_per_worker: 1
