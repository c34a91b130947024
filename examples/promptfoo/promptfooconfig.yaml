# The echo provider returns its prompt, so this runs without an LLM. Put your own in its place.
providers: [echo]
prompts: ["{{reply}}"]
defaultTest:
  vars:
    question: What does a locker cost?
    context: A locker costs 2 euros.
  assert:
    - type: python
      value: file://grounded.py
tests:
  - description: passes
    vars: { reply: A locker costs 2 euros. }
  - description: fails
    vars: { reply: A locker costs 7 euros. }
