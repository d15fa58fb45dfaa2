"""The lessons' exercises, one directory for each lesson. Their statements are in the lessons' text."""
