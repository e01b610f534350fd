# Did it learn? Every method on up to 2,000 passages, for one 24 GB GPU; never run. Add --corpus and --out.
model: Qwen/Qwen3-4B-Instruct-2507
method: [blanks, text, no-hints, recover]
m: [0.5, 1]
text_share: 0.5
passages: 2000
tokens: 4000000
draws: 8
batch_size: 16
lr: 0.0003
lora_targets: [all-linear]
lora_rank: 32
lora_alpha: 32
gradient_checkpointing: true
quiz_passages: 400
limit: 100
device: gpu
