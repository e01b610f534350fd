# Teach about 700 characters of your corpus at two values of m, sized for 2 cores. Add --corpus and --out.
model: HuggingFaceTB/SmolLM2-135M-Instruct
m: [0.5, 1]
tokens: 300000
questions: 36
question_share: 0.75
replay_share: 0.17
question_noise: 1
passage_loss: 1
draws: 4
max_blanks: 1
max_chars: 150
validation_share: 0
batch_size: 4
optimizer: muon
lr: 0.003
lr_decay: late
lora_targets: [all-linear]
lora_rank: 32
lora_alpha: 32
lora_depth: 0.6
quiz_passages: 0
cpus_per_worker: 1
cpu_bf16: true
