# The workflow for sop.md, written as an example and not by `workflow generate`.
version: 1
entry_point: triage
router: marker
fallback: end
max_steps: 30
global_instruction: Be brief and polite. Never promise a date.
state:
  - {name: ticket, type: string, description: The booked repair's ticket number.}
memories:
  - {name: catalogue, description: Products and the companies that make them.}
tools:
  - {name: look_up_warranty}
  - {name: book_repair}
nodes:
  - name: triage
    type: connect
    duty: Find out what the customer wants.
    instruction: Find out whether the customer wants a repair, or has a question about a product.
    routes:
      repair: The customer wants something repaired.
      answer: The customer has asked about a product or its maker.
      user: The customer has not said what they want.
  - name: repair
    duty: Book a repair.
    instruction: |
      1. Ask for the serial number, and look up its warranty.
      2. If the warranty has ended, say that a repair costs 40 euros, and ask whether to go on.
      3. Book the repair once the customer agrees, and give them the ticket number.
    tools: [look_up_warranty, book_repair]
    routes:
      user: The assistant has asked the customer something.
      end: The customer has a ticket number, or has declined the repair.
  - name: answer
    duty: Answer a question about a product.
    instruction: Answer questions about products and their makers from the catalogue alone. If it does not say, admit that.
    memories: [catalogue]
    routes:
      end: The assistant has answered, or has admitted that it cannot.
