"""From stored predictions to metrics, intervals and a verdict, as plain data. It needs no model and draws nothing."""
