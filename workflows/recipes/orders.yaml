# Every unmask order on your corpus's blanks, on a laptop, after LoRA on ABOUT. Add --corpus and --out.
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
variants:
  orders-cpu: {about: multilingual BERT, model: google-bert/bert-base-multilingual-cased}
  orders-xlmr: {about: XLM-R (its training was never run), model: FacebookAI/xlm-roberta-base}
  modernbert-ja: {about: a Japanese ModernBERT of 130M (never run), model: sbintuitions/modernbert-ja-130m}
