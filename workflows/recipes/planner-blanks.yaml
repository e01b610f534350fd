# LoRA on multilingual BERT, its rankings, a planner, then that against margin and beam search. Add --corpus and --out.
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
orders: [margin, planner, planner-0.5, beam-2, gt-margin]
trials: [{steps: 0}, {order: beam, steps: 2}]
limit: 600
