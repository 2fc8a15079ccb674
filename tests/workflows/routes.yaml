# Model-labelled. For each node: what it asks, its routes, and the replies that should take each. "" is to ask again.
- say: What can I help you with?
  routes:
    refund: The customer wants their money back.
    delivery: The customer asks where their order is.
    account: The customer cannot log in.
    human: The customer wants to speak to a person.
  replies:
    refund: [I'd like a refund please, These shoes fell apart and I want to be reimbursed, Give me my money back]
    delivery: [My parcel still hasn't arrived, "When will the package get here?", Can you track my shipment]
    account: [I forgot my password, It keeps saying my username is wrong, I'm locked out of my account]
    human: [Let me talk to a real human, Put me through to an agent, "Is there someone I can call?"]
    "": [The weather is lovely today, asdf]
- say: Which department do you need?
  routes: {billing: billing, tech: technical support, sales: sales, jobs: careers, press: press enquiries}
  replies:
    billing: [I was charged twice, Question about my invoice, billing]
    tech: [The app crashes on startup, I need help installing the software, My router keeps rebooting]
    sales: [I want to buy fifty licences, "Can I get a quote for my team?"]
    jobs: ["Are you hiring?", I want to apply for the engineer position]
    press: [I'm a journalist writing a story, Media interview request]
    "": [I don't know, Bananas]
- say: What happens when you press the power button?
  routes:
    dead: Nothing happens at all.
    beeps: The computer beeps.
    dark: The fans spin but the screen stays black.
    fine: The computer starts normally.
  replies:
    dead: [Absolutely nothing, It's completely dead with no lights or sound]
    beeps: [I hear three short beeps, It makes a beeping noise]
    dark: [I can hear the fan but there's no picture, It whirs but the display is blank]
    fine: [It boots up like usual, Oh it's working now and Windows loaded]
    "": ["What do you mean?"]
- say: Do you want to keep, change or cancel your appointment?
  routes:
    keep: The patient wants to keep the appointment.
    change: The patient wants to move the appointment to another time.
    cancel: The patient wants to cancel the appointment.
  replies:
    keep: [Keep it, I'll be there as planned, "Don't cancel it, I'm coming"]
    change: ["Could we do Thursday instead?", I need to reschedule, Change it please]
    cancel: [Cancel it, I don't need the appointment any more, Please call it off]
    "": [Hmm not sure]
- say: What would you like to do with your card?
  routes:
    lost: The customer has lost their card, or it was stolen.
    pin: The customer wants a new PIN.
    limit: The customer wants a higher credit limit.
    dispute: The customer does not recognise a charge.
    travel: The customer is going abroad.
    close: The customer wants to close their account.
  replies:
    lost: [Someone took my wallet, I can't find my card anywhere]
    pin: [I need to reset my PIN, I forgot the four digit code]
    limit: ["Can you raise my limit?", I need more credit available]
    dispute: [There's a payment I never made, "Who is this merchant on my statement?"]
    travel: [I'm flying to Japan next week, I'll be using it overseas]
    close: [Shut the whole account down, I'm leaving your bank]
    "": [Tell me a joke]
