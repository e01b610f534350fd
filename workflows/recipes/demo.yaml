# A check that a sweep runs: three values of m, too short to learn anything. Add --corpus and --out.
model: HuggingFaceTB/SmolLM2-135M-Instruct
m: [0, 0.5, 1]
examples: 16
batch_size: 2
lr: 0.003
max_blanks: 1
validation_share: 0.1
limit: 8
quiz_passages: 0
