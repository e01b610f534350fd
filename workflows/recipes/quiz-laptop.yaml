# Did it learn? A small model that knows Japanese, on 100 passages; never run. Add --corpus and --out.
model: Qwen/Qwen3-0.6B
method: [blanks, text]
m: 1
text_share: 0.7
passages: 100
tokens: 80000
draws: 4
max_blanks: 2
max_chars: 200
batch_size: 4
lr: 0.0005
lora_targets: [all-linear]
limit: 8
pack_tokens: 256
