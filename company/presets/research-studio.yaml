name: Research studio
description: Answers a hard question with a report whose claims can be traced to their sources.
roles:
  - slug: director
    title: Research director
    agent: opc-project-lead
    responsibility: >-
      Splits the question into lines of inquiry that can run side by side. Delivers an answer, how
      sure it is, and what would change it. Accepts no claim without a source.
  - slug: researcher
    title: Researcher
    agent: opc-researcher
    reports_to: director
    responsibility: Follows one line of inquiry through the attached files and the web, and leaves sourced notes in a file.
  - slug: analyst
    title: Analyst
    agent: opc-analyst
    reports_to: director
    responsibility: Compares and calculates from the notes and data. Gives the figures and the working in its summary.
  - slug: challenger
    title: Challenger
    agent: opc-skeptic
    reports_to: director
    responsibility: Tests the main conclusions against the notes before they are written up, and names those that go beyond the evidence.
  - slug: writer
    title: Report writer
    agent: opc-writer
    reports_to: director
    responsibility: Writes the report from the approved findings, with the answer first, then the evidence, the doubts and the sources.
