"""A class's state. Inputs are stored once, and every result is a function of them.

records.py declares the stored inputs. inputs.py reads them, together with what people have edited in nbgrader's tables
and in submitted/ (readback.py) and the cached scores (cache.py). results.py computes each student's grade, and
table_projection.py and directory_projection.py write nbgrader's tables and submitted/ from the results. migration/
reads the earlier formats.
"""
