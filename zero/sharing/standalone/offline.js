// The backend of an exported page: a worker, so that search never holds up the page.
const { card, worker: source, ...agentData } = JSON.parse($("data").textContent);
const worker = new Worker(URL.createObjectURL(new Blob([source], { type: "text/javascript" })));

function askWorker(route, question) {
  const { port1, port2 } = new MessageChannel();
  worker.postMessage({ route, question, data: route === "game" ? agentData : undefined }, [port2]);
  return new Promise((resolve, reject) => {
    port1.onmessage = ({ data: { answer, error } }) => (error ? reject(new Error(error)) : resolve(answer));
    worker.onerror = () => reject(new Error("This browser cannot run the agent. Try a newer one."));
  });
}

const curve = card.curve ? [element("img", { src: card.curve, alt: "Its strength against its training time" })] : [];
const paragraphs = card.lines.map((line) => element("p", {}, line));
document.body.append(element("section", { id: "card" }, element("h2", {}, card.name), ...paragraphs, ...curve));
start(askWorker);
