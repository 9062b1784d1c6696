# Seconds, on generated stand-in data. It shows that the code works, and gives no verdict.
overrides:
  - dataset.stand_in=true
  - model.stand_in=true
  - trainer.epochs=2
  - seed=0,1
