# A small model from scratch on 6×6 Sudoku, then every unmask order. Add --data from `anaume problems sudoku`, and --out.
objective: diffusion
from_scratch: {model_type: bert}
grid: {threshold: [0, 0.9]}
