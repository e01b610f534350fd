# Random masks against ranked states, at equal training tokens. Add --data from `anaume problems sudoku`, and --out.
objective: diffusion
from_scratch:
  model_type: bert
  hidden_size: 96
  num_hidden_layers: 4
  num_attention_heads: 6
  intermediate_size: 192
  max_position_embeddings: 40
  hidden_dropout_prob: 0.0
  attention_probs_dropout_prob: 0.0
  initializer_range: 0.04
tokens: 2432000  # 64,000 passes over a puzzle
steps: 4  # so that margin leaves room, and the oracle still solves nearly all
lr: 0.002
pack_tokens: 4096
split: test
orders: [margin, gt-margin]
trials:
  - {ranked_share: 0}
  - {ranked_share: 1, batch_size: 16}  # also 32 passes a step
