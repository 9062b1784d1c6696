# Your own table: CSV or other delimited text, ARFF, Excel or Parquet.
_target_: regexp.datasets.tables.table.Table
path: ???
target: null  # the column to predict, by name or by number; -1 is the last
test_path: null  # without one, test_size of the rows are set aside
task: auto  # classification or regression
drop: []  # columns to leave out
categorical: []  # columns to take exactly as written, such as codes
decimal: auto  # point or comma
sheet: null
header: auto  # whether the file has a row of names
missing: auto  # numbers that mean a missing value, such as [-1]
group: auto  # the column whose rows stay together in every split, or none
time: auto  # the column by which every split trains on the past, or none
keep: []  # columns to keep although they look like a group or like the target
train_size: null
val_size: 0.2
test_size: 0.2
seed: 0
