"""Presents the results: feedback, the table of grades and the class report. Text is made from codes only here."""
