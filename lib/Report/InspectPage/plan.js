// Derives what the views show from the tables of one set of input shapes.

const FAMILIES = ["direct", "pointwise", "implicit-gemm", "winograd", "depthwise", "other"];

/** Splits "node 'name' (Operator)". A place in an MLIR file has no operator. */
function parseNode(text) {
  const [, name = text, operator] = /^node '(.*)' \((.*)\)$/s.exec(text) ?? [];
  return { name, operator };
}

function describeDispatch(dispatch, index, program) {
  const { name, operator } = parseNode(dispatch.layer);
  const source = program.sources[dispatch.kernel_index];
  // The comment that heads a kernel gives its shapes and its schedule. It also
  // names the first layer to use the kernel, which need not be this one.
  const header = /^(\/\/.*\n)*/.exec(source)[0].split("\n")
    .map((line) => line.slice(3)).filter((line) => line && !/^(node '|line \d)/.test(line));
  const operators = [operator, ...dispatch.fused.map((node) => parseNode(node).operator)];
  return {
    ...dispatch, ...program.profile?.dispatches[index], index, source, header,
    name: name || dispatch.kernel,
    operators: [...new Set(operators.filter(Boolean))],
    kind: dispatch.kernel.replace(/_\d+(_set\d+)?$/, "").replaceAll("_", " "),
    result: [...header.join("\n").matchAll(/-> (\S+)/g)].at(-1)?.[1].replaceAll("x", "×") ?? "",
    family: FAMILIES.find((family) => dispatch.algo.startsWith(family)) ?? "other",
  };
}

/** Returns each tensor's place, with the dispatches that use and that write it. */
function findTensors(dispatches) {
  const tensors = new Map();
  for (const dispatch of dispatches)
    for (const argument of dispatch.arguments) {
      // Where the plan does not number its tensors, each use stands alone.
      const key = argument.tensor || argument;
      if (!tensors.has(key)) tensors.set(key, { ...argument, users: [], writers: [] });
      tensors.get(key).users.push(dispatch);
      if (argument.is_written) tensors.get(key).writers.push(dispatch);
    }
  return [...tensors.values()];
}

function describeProgram(program) {
  const dispatches = program.dispatches.map((dispatch, i) => describeDispatch(dispatch, i, program));
  const tensors = findTensors(dispatches);
  return { ...program, dispatches, tensors, knowsTensors: tensors.every(({ tensor }) => tensor) };
}
