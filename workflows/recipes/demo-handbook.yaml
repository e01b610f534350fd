# What `anaume demo` runs: plain text against two values of m, on the bundled, model-written handbook.
model: HuggingFaceTB/SmolLM2-135M-Instruct
method: [no-hints, text]
m: [0.5, 1]
text_share: 0.7
passages: 24
tokens: 8000
draws: 4
max_blanks: 2
batch_size: 2
lr: 0.002
lora_targets: [all-linear]
validation_share: 0.1
limit: 1
cpus_per_worker: 1
cpu_bf16: true
pack_tokens: 256
