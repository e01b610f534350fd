# The paper's blanks at three values of m, compared by held-out loss, sized for a laptop. Add --corpus and --out.
model: HuggingFaceTB/SmolLM2-135M-Instruct
m: [0, 0.5, 1]
examples: 152
batch_size: 4
lr: 0.003
max_chars: 150
validation_share: 0.1
limit: 32
blank_choice: paper
passages: 0  # each trial samples the whole corpus, so the quiz names no winner
quiz_passages: 16
