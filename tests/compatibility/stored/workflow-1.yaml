version: 1
entry_point: triage
router: marker
fallback: end
self_loops: false
max_steps: 100
global_instruction: Be brief and polite. Never promise a date.
state:
- name: ticket
  type: string
  set_by_model: false
memories:
- name: catalogue
  description: Products.
tools:
- name: look_up_warranty
  description: How many months of warranty a product has left.
  parameters:
    additionalProperties: false
    properties:
      serial:
        type: string
    required:
    - serial
    type: object
- name: book_repair
  description: Books a repair, and gives its ticket number.
  parameters:
    additionalProperties: false
    properties:
      serial:
        type: string
    required:
    - serial
    type: object
nodes:
- name: triage
  type: connect
  instruction: Find out whether the customer wants a repair, or has a question about a product.
  routes:
    repair: A repair is wanted.
    answer: A question was asked.
    user: It is unclear.
- name: repair
  type: sop
  instruction: |-
    1. Ask for the serial number, and look up its warranty.
    2. If the warranty has ended, say that a repair costs 40 euros, and ask whether to go on.
    3. Book the repair once the customer agrees, and give them the ticket number.
  tools:
  - look_up_warranty
  - book_repair
  routes:
    user: More is needed.
    end: It is booked.
- name: answer
  type: sop
  instruction: Answer questions about products and their makers from the catalogue alone. If it does not say, admit that.
  memories:
  - catalogue
  routes:
    end: It is answered.
