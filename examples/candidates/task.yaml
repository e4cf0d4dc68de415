goal: Which single change helps nearest neighbours on the wine data?
code: experiment.py
conditions:
  base: {neighbours: 5, power: 2, scaled: false, bagged: false}
  three_neighbours: {neighbours: 3}
  nine_neighbours: {neighbours: 9}
  many_neighbours: {neighbours: 25}
  cubic_distance: {power: 3}
  standardised: {scaled: true}
  bagging: {bagged: true}
seeds: 8
test_fraction: 0.3
metrics: {accuracy: maximize}
pilot: {seeds: 3, keep: 1}
candidates:
  - id: C1
    statement: Using three neighbours raises accuracy.
    prediction: mean(accuracy, condition="three_neighbours") > mean(accuracy, condition="base")
  - id: C2
    statement: Using nine neighbours raises accuracy.
    prediction: mean(accuracy, condition="nine_neighbours") > mean(accuracy, condition="base")
  - id: C3
    statement: Using twenty-five neighbours raises accuracy.
    prediction: mean(accuracy, condition="many_neighbours") > mean(accuracy, condition="base")
  - id: C4
    statement: The cubic distance raises accuracy.
    prediction: mean(accuracy, condition="cubic_distance") > mean(accuracy, condition="base")
  - id: C5
    statement: Standardising the features raises accuracy.
    prediction: mean(accuracy, condition="standardised") > mean(accuracy, condition="base")
  - id: C6
    statement: Bagging raises accuracy.
    prediction: mean(accuracy, condition="bagging") > mean(accuracy, condition="base")
