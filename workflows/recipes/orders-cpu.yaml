# LoRA on multilingual BERT, then every unmask order on your corpus's blanks, sized for a laptop. Add --corpus and --out.
model: google-bert/bert-base-multilingual-cased
objective: diffusion
blank_choice: paper
max_chars: 80
max_blanks: 1
min_blank_chars: 4
validation_share: 0.1
passages: 0
quiz_passages: 0
examples: 1600
batch_size: 16
lr: 0.0005
limit: 300
