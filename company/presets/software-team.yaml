name: Software team
description: Builds and changes software, runs it, and hands it over with tests and instructions.
roles:
  - slug: lead
    title: Project lead
    agent: opc-project-lead
    may_delegate_to: [engineer]
    responsibility: >-
      Decides what done means, and delivers software that runs. Gives a small change straight to the
      engineer, and a build with several parts to the tech lead.
  - slug: tech-lead
    title: Tech lead
    agent: opc-tech-lead
    reports_to: lead
    responsibility: >-
      Designs a build with several parts, divides it by file, and reviews the code. Has the whole
      tested once the parts are in, and has what the tester finds mended.
  - slug: engineer
    title: Engineer
    agent: opc-engineer
    reports_to: tech-lead
    responsibility: Writes and mends code, with its tests, and runs both before submitting.
  - slug: tester
    title: Tester
    agent: opc-tester
    reports_to: tech-lead
    responsibility: Runs the finished software against the requirements, and reports each fault with a way to repeat it.
  - slug: writer
    title: Technical writer
    agent: opc-writer
    reports_to: lead
    responsibility: Writes the README and guides from the finished code, so that a newcomer can install and use it.
