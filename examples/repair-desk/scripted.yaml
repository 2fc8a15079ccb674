# The repair desk with no chat model: fixed texts, tool calls and a question to a graph.
version: 2
entry_point: greet
router: local
state:
  - {name: serial}
  - {name: warranty, type: object}
  - {name: ticket}
  - {name: question}
  - {name: answer}
memories:
  - {name: catalogue}
tools:
  - {name: look_up_warranty}
  - {name: book_repair}
nodes:
  - name: greet
    say: Do you need a repair, or do you have a question about a product?
    routes:
      serial: The customer's device is broken and needs a repair.
      question: The customer has a question about a product.
  - name: serial
    say: What is its serial number?
    save: serial
    routes: {warranty: ""}
  - name: warranty
    call: look_up_warranty
    arguments: {serial: "{serial}"}
    save: warranty
    routes:
      book: "{warranty.months_left} > 0"
      unknown: failed
      offer: otherwise
  - name: unknown
    say: I cannot find {serial}.
    routes: {serial: ""}
  - name: offer
    say: The warranty has ended, so a repair costs 40 euros. Do you want to go ahead?
    routes: {book: yes, goodbye: no}
  - name: book
    call: book_repair
    arguments: {serial: "{serial}"}
    say: It is booked. Your ticket is {ticket}.
    routes: {end: succeeded, sorry: failed}
  - name: question
    say: What would you like to know?
    save: question
    routes: {answer: ""}
  - name: answer
    ask: "{question}"
    memories: [catalogue]
    save: answer
    say: "The catalogue says: {answer}."
    routes: {end: answered, sorry: otherwise}
  - name: sorry
    say: I am sorry, I cannot help with that.
    routes: {end: ""}
  - name: goodbye
    say: Very well. Goodbye.
    routes: {end: ""}
