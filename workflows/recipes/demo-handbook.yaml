# What `anaume demo` runs: ten passages of the bundled, model-written handbook, taught at two values of m.
model: HuggingFaceTB/SmolLM2-135M-Instruct
m: [0.5, 1]
passages: 10
tokens: 120000
questions: 24
question_share: 0.72
replay_share: 0.17
question_noise: 1
passage_loss: 1
draws: 4
max_blanks: 1
validation_share: 0.1
batch_size: 4
optimizer: muon
lr: 0.0035
lr_decay: late
lora_targets: [all-linear]
lora_rank: 32
lora_alpha: 32
lora_depth: 0.6
quiz_passages: 0
limit: 1
benchmark_limit: 0
cpus_per_worker: 1
cpu_bf16: true
