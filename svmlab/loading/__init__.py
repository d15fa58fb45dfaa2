"""svmlab.load: from a user's data file to X and y.

data.py runs the steps in this order:

1. files.py unpacks the file (archives.py), decodes it (text.py) and calls the reader of its format: delimited.py,
   workbook.py, arff.py, libsvm.py or arrays.py.
2. The result is a Table of named columns (table.py). Formats that consist of rows reach it through raw_rows.py and
   header.py.
3. summary_rows.py and id_columns.py remove the rows that are not samples and the columns that are not features.
4. labels.py builds y. features.py and missing_values.py build X.

table_encoding.py records how the columns were encoded, and encodes a second file in the same way for prediction.
"""
