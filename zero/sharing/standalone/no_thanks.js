// The rules and input features of `games/builtin/no_thanks.py`.
const [LOWEST, CARDS, DEALT, CHIPS, TAKE, UNSEEN] = [3, 33, 24, 11, 0, -1];
const cardPoints = (hand) => sum(hand.map((held, card) => (held && !hand[card - 1] ? LOWEST + card : 0)));

class NoThanks {
  constructor({ players }) {
    this.seats = [...Array(players).keys()];
  }

  start(seed) {
    const [holders, chips] = [Array(CARDS).fill(UNSEEN), this.seats.map(() => CHIPS)];
    return this.completed({ seed, ply: 0, seat: 0, holders, chips, pot: 0 });
  }

  play(state, move) {
    const { seat, card, pot, chips } = state;
    const changes =
      move === TAKE
        ? { holders: state.holders.with(card, seat), chips: chips.with(seat, chips[seat] + pot), pot: 0, card: undefined }
        : { chips: chips.with(seat, chips[seat] - 1), pot: pot + 1, seat: (seat + 1) % this.seats.length };
    return this.completed({ ...state, ...changes, ply: state.ply + 1 });
  }

  /** The state with its hands, points, rewards and legal moves. A card is drawn if none is on offer. */
  completed(state) {
    const { holders, chips, seat, seed, ply } = state;
    const card = state.card ?? argmax(holders.map((holder, n) => (holder === UNSEEN ? uniform(seed, ply, n) : -1)));
    const hands = this.seats.map((each) => holders.map((holder) => holder === each));
    const taken = sum(hands.flat());
    const [done, points] = [taken === DEALT, hands.map((hand, each) => cardPoints(hand) - chips[each])];
    const rewards = points.map((own) => (done ? sum(points.map((other) => Math.sign(other - own))) / (points.length - 1) : 0));
    return { ...state, card, hands, taken, done, points, rewards, legal: [!done, !done && chips[seat] > 0] };
  }

  observe({ hands: bySeat, seat, card, pot, chips, taken, holders }) {
    const hands = [...bySeat.slice(seat), ...bySeat.slice(0, seat)];
    const held = hands.map(cardPoints);
    const costs = hands.map((hand, n) => cardPoints(hand.with(card, true)) - held[n]);
    const numbers = [...held, ...costs, ...costs.map((cost) => cost - pot), pot, chips[seat], taken];
    const flags = [...hands.flat(), ...holders.map((_, n) => n === card), ...[0, 1, 2].map((most) => chips[seat] <= most)];
    return [...numbers.map((each) => each / 20), ...flags];
  }

  informationState({ chips, seat }) {
    const others = [...chips.slice(seat + 1), ...chips.slice(0, seat)];
    return [...others.map((own) => own / 20), ...others.flatMap((own) => [0, 1, 2].map((most) => own <= most))];
  }

  describe({ hands, done, points, card, pot, chips, taken }, seat) {
    const lines = hands.map((hand, n) => {
      const cards = hand.flatMap((held, each) => (held ? [LOWEST + each] : [])).join(" ");
      const score = `; ${points[n] + chips[n]} in cards - ${chips[n]} in chips = ${points[n]} points`;
      return `Seat ${n}${n === seat ? " (you)" : ""}: ${cards || "no cards"}${done ? score : ""}`;
    });
    const offer = `On offer: ${LOWEST + card}. Chips on it: ${pot}. Your chips: ${chips[seat]}. Cards to come: ${DEALT - 1 - taken}.`;
    return [...lines, ...(done ? [] : [offer])].join("\n");
  }

  describeMove({ seat, card, pot }, move) {
    return move === TAKE
      ? `Seat ${seat} takes the ${LOWEST + card} with ${pot} chip${pot === 1 ? "" : "s"}.`
      : `Seat ${seat} pays a chip to pass on the ${LOWEST + card}.`;
  }

  whyIllegal() {
    return "Passing costs a chip, and none is left.";
  }

  ending({ points }) {
    return `the lowest score is ${Math.min(...points)} points`;
  }
}
