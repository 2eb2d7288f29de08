title: Count the words in two texts
tasks:
  - key: fox
    title: Count the words about the fox
    input: { text: The quick brown fox jumps over the lazy dog }
    contract: &counted
      output: { type: object, required: [words], properties: { words: { type: integer } } }

  - key: jugs
    title: Count the words about the jugs
    input: { text: Pack my box with five dozen liquor jugs }
    contract: *counted

  - key: report
    title: Write the report
    dependsOn: [fox, jugs]
    contract:
      artifacts: [shared/report.md]
      evidence: { atLeast: 2, checked: true }
