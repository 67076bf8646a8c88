name: Content team
description: Researches, writes and edits articles, announcements and other text, ready to publish.
roles:
  - slug: managing-editor
    title: Managing editor
    agent: opc-project-lead
    responsibility: >-
      Fixes each piece's reader, point, length and voice, and delivers it ready to publish. Orders
      research only where facts are missing, and gives each piece to one writer.
  - slug: researcher
    title: Researcher
    agent: opc-researcher
    reports_to: managing-editor
    responsibility: Gathers the facts, examples and quotations that a piece needs, each with its source, in a file of notes.
  - slug: writer
    title: Writer
    agent: opc-writer
    reports_to: managing-editor
    responsibility: Writes one whole piece from the brief and the notes, in a file of its own.
  - slug: copy-editor
    title: Copy editor
    agent: opc-editor
    reports_to: managing-editor
    responsibility: Tightens a finished draft in place, checks its facts against the notes, and makes several pieces sound like one voice.
