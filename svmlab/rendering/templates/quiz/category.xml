<question type="category">
<category><text>$course$/top/{{ top_category }}/{{ task }}</text></category>
</question>
