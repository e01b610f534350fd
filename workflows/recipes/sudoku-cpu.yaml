# A small model from scratch on 6×6 Sudoku, then every unmask order. Add --data from `anaume problems sudoku`, and --out.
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
examples: 192000
lr: 0.002
pack_tokens: 4096
split: test
grid: {threshold: [0, 0.9]}
