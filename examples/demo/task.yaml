goal: Does putting the measurements on a common scale help nearest neighbours tell a penguin's species?
data: penguins.csv
target: Species
