from mea.environment.measuring import table as table  # OLD
