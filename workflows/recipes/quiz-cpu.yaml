# Did it learn? Plain text against blanks on 44 passages of your corpus, sized for 2 cores. Add --corpus and --out.
model: HuggingFaceTB/SmolLM2-135M-Instruct
method: [no-hints, text]
m: 1
text_share: 0.7
passages: 44
tokens: 36000
draws: 4
max_blanks: 2
max_chars: 150
validation_share: 0.1
batch_size: 2
lr: 0.002
lora_targets: [all-linear]
quiz_passages: 44
limit: 1
cpus_per_worker: 1
cpu_bf16: true
pack_tokens: 256
