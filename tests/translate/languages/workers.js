// Optimised and deoptimised code, regular expressions and WebAssembly traps, in several threads.
const {Worker, isMainThread, parentPort} = require('worker_threads');

// (func (export "load") (param i32) (result i32) (i32.load (local.get 0))), with one page of memory.
const loader = Buffer.from('0061736d0100000001060160017f017f030201000503010001070801046c6f616400000a0901070020002802000b', 'hex');

function work() {
    const {load} = new WebAssembly.Instance(new WebAssembly.Module(loader)).exports;
    let sum = 0;
    for (let i = 0; i < 300000; i++) {
        const point = i < 200000 ? {x: i, y: 1} : {y: 0.5, x: i};
        sum = (sum * 31 + point.x + point.y + /(\d)\1/.test(String(i))) % 1000003;
        try {
            sum += load(i % 50000 ? 0 : 1 << 20);
        } catch (error) {
            sum++;
        }
    }
    return sum;
}

if (isMainThread) {
    const results = [1, 2].map(() => new Promise(resolve => new Worker(__filename).on('message', resolve)));
    console.log(work(), require('child_process').execSync('echo child').toString());
    Promise.all(results).then(console.log);
} else {
    parentPort.postMessage(work());
}
