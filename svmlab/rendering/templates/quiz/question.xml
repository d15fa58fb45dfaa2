<question type="cloze">
<name><text>{{ item.task }}-{{ "%04d" | format(number) }}</text></name>
<questiontext format="html">
<text>{{ text }}</text>
{% if item.figure_base64 %}
<file name="picture.png" path="/" encoding="base64">{{ item.figure_base64 }}</file>
{% endif %}
</questiontext>
<generalfeedback format="html"><text>{{ solution }}</text></generalfeedback>
<penalty>0.3333333</penalty>
</question>
