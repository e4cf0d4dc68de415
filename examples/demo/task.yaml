goal: Does putting the measurements on a common scale help nearest neighbours tell a penguin's sex?
data: penguins.csv
target: Sex
