// Reads a list of simulations from standard input, and prints iam-simulate's verdict on each.
const { runSimulation } = require("@cloud-copilot/iam-simulate");

async function judge(simulation) {
  const answer = await runSimulation({ serviceControlPolicies: [], resourceControlPolicies: [], ...simulation }, {});
  if (answer.resultType !== "single") {
    return { result: JSON.stringify(answer.errors ?? answer.resultType) };
  }
  return { result: answer.overallResult, ignored: answer.result.ignoredContextKeys };
}

Promise.all(JSON.parse(require("fs").readFileSync(0, "utf8")).map(judge)).then((all) => console.log(JSON.stringify(all)));
