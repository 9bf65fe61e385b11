/** libspkv for JavaScript. The calls are those of spkv.h, whose comments describe them. */

/**
 * @typedef {object} Setup
 * @property {number} rate Of the audio, which is mono, with full scale at 1.
 * @property {Record<string, string | number>} [options] Such as "false-accept".
 * @property {Uint8Array} [model] A model file, in place of the built-in network.
 */

/**
 * @typedef {object} Result
 * @property {"accept" | "reject" | "undecided"} decision
 * @property {string} reason
 * @property {boolean} speakerStopped
 * @property {number} score
 * @property {number} rawScore
 * @property {number} llr
 * @property {number} speechSeconds
 * @property {number} neededSeconds
 * @property {number} snrDb
 */

/**
 * @typedef {object} Progress
 * @property {number} percent At 100, finish() has enough.
 * @property {string} reason
 * @property {number} takes
 * @property {number} speechSeconds
 * @property {number} neededSeconds
 */

/** @typedef {Record<string, (...values: (number | bigint)[]) => number>} Functions */

// The structs of spkv.h, up to the last field that is used. Later releases only add to their ends.
const SIZE = { error: 512, setup: 20, format: 16, result: 96, progress: 32 };
const SPKV_F32 = 2;

export class SpkvError extends Error {
  /**
   * @param {string} status As spkv_status_name() gives it.
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.name = "SpkvError";
    this.status = status;
  }
}

/** The module's memory and calls. What is passed in lives until the end of the enclosing scope(). */
class Core {
  /** @param {WebAssembly.Exports} exports */
  constructor(exports) {
    this.c = /** @type {Functions} */ (exports);
    this.memory = /** @type {WebAssembly.Memory} */ (exports.memory);
    this.releases = /** @type {(() => void)[]} */ ([]);
    this.c._initialize();
  }

  /**
   * @template T
   * @param {() => T} work
   */
  scope(work) {
    const first = this.releases.length;
    try {
      return work();
    } finally {
      for (const release of this.releases.splice(first)) release();
    }
  }

  /** @param {ArrayBufferView} data */
  copy(data) {
    const size = data.byteLength;
    const address = this.c.malloc(size + 1);
    if (!address) throw new SpkvError("memory", "out of memory");
    this.releases.push(() => {
      this.bytes(address, size).fill(0);
      this.c.free(address);
    });
    this.bytes(address, size).set(new Uint8Array(data.buffer, data.byteOffset, size));
    return address;
  }

  /** @param {string} text */
  copyText(text) {
    return this.copy(new TextEncoder().encode(`${text}\0`));
  }

  /**
   * @param {number} size
   * @param {number[]} fields Those after the size.
   */
  struct(size, ...fields) {
    const words = new Uint32Array(size / 4);
    words.set([size, ...fields]);
    return this.copy(words);
  }

  /**
   * A view lasts only until the next call, which may grow the memory.
   * @param {number} address
   * @param {number} [size]
   */
  bytes(address, size) {
    return new Uint8Array(this.memory.buffer, address, size);
  }

  /** @param {number} address */
  fields(address) {
    const view = new DataView(this.memory.buffer, address);
    return {
      word: (/** @type {number} */ offset) => view.getUint32(offset, true),
      double: (/** @type {number} */ offset) => view.getFloat64(offset, true),
    };
  }

  /** @param {number} address */
  text(address) {
    const rest = this.bytes(address);
    return new TextDecoder().decode(rest.subarray(0, rest.indexOf(0)));
  }

  /**
   * @param {string} name Of a call that takes an error last.
   * @param {(number | bigint)[]} values
   */
  call(name, ...values) {
    this.scope(() => {
      const error = this.struct(SIZE.error);
      const status = this.c[`spkv_${name}`](...values, error);
      if (!status) return;
      throw new SpkvError(this.text(this.c.spkv_status_name(status)), this.text(error + 8));
    });
  }

  /**
   * @param {string} name Of a call that returns a handle.
   * @param {(number | bigint)[]} values
   */
  create(name, ...values) {
    const handle = this.struct(4);
    this.call(name, ...values, handle);
    return this.fields(handle).word(0);
  }

  /**
   * @param {string} kind
   * @param {number} handle To be freed at the end of the scope.
   */
  borrow(kind, handle) {
    this.releases.push(() => this.c[`spkv_${kind}_free`](handle));
    return handle;
  }

  /**
   * @param {"model" | "voiceprint"} kind
   * @param {Uint8Array} saved
   */
  open(kind, saved) {
    if (!(saved instanceof Uint8Array)) throw new TypeError(`a ${kind} is a Uint8Array`);
    const size = BigInt(saved.length);
    return this.borrow(kind, this.create(`${kind}_from_bytes`, this.copy(saved), size));
  }
}

/** What a session and an enrolment share. */
class Listener {
  /**
   * @param {Core} core
   * @param {"session" | "enrollment"} kind
   * @param {Setup} setup
   */
  constructor(core, kind, { rate, options = {}, model }) {
    this.core = core;
    this.kind = kind;
    this.handle = core.scope(() => {
      const settings = core.borrow("options", core.create("options_create"));
      for (const [name, value] of Object.entries(options)) {
        const key = core.copyText(name);
        if (typeof value === "number") core.call("options_set_number", settings, key, value);
        else core.call("options_set_text", settings, key, core.copyText(value));
      }
      const setup = core.struct(SIZE.setup, 0, model ? core.open("model", model) : 0, 0, settings);
      return core.create(`${kind}_create`, setup, core.struct(SIZE.format, rate, 1, SPKV_F32));
    });
  }

  /** @param {Float32Array} samples */
  feed(samples) {
    if (!(samples instanceof Float32Array)) throw new TypeError("samples are a Float32Array");
    const { core } = this;
    core.scope(() => {
      core.call(`${this.kind}_feed`, this.handle, core.copy(samples), BigInt(samples.length));
    });
  }

  /** The garbage collector does not do this. */
  free() {
    this.core.c[`spkv_${this.kind}_free`](this.handle);
    this.handle = 0;
  }
}

export class Enrollment extends Listener {
  endTake() {
    this.core.call("enrollment_end_take", this.handle);
  }

  /** @returns {Progress} */
  progress() {
    const { core } = this;
    return core.scope(() => {
      const progress = core.struct(SIZE.progress);
      core.call("enrollment_report", this.handle, progress);
      const { word, double } = core.fields(progress);
      return {
        percent: word(4),
        reason: core.text(core.c.spkv_reason_name(word(8))),
        takes: word(12),
        speechSeconds: double(16),
        neededSeconds: double(24),
      };
    });
  }

  /** @returns {Uint8Array} The voiceprint, as the library saves it on every platform. */
  finish() {
    const { core } = this;
    return core.scope(() => {
      const voiceprint = core.borrow("voiceprint", core.create("enrollment_finish", this.handle));
      const saved = core.borrow("bytes", core.create("voiceprint_to_bytes", voiceprint));
      const size = Number(core.c.spkv_bytes_size(saved));
      return core.bytes(core.c.spkv_bytes_data(saved), size).slice();
    });
  }
}

export class Session extends Listener {
  finish() {
    this.core.call("session_finish", this.handle);
  }

  continue() {
    this.core.call("session_continue", this.handle);
  }

  reset() {
    this.core.call("session_reset", this.handle);
  }

  /**
   * @param {Uint8Array} voiceprint
   * @returns {Result}
   */
  verify(voiceprint) {
    const { core } = this;
    return core.scope(() => {
      const result = core.struct(SIZE.result);
      core.call("session_verify", this.handle, core.open("voiceprint", voiceprint), result);
      const { word, double } = core.fields(result);
      const decision = core.text(core.c.spkv_decision_name(word(4)));
      return {
        decision: /** @type {Result["decision"]} */ (decision),
        reason: core.text(core.c.spkv_reason_name(word(8))),
        speakerStopped: word(12) !== 0,
        score: double(16),
        rawScore: double(24),
        llr: double(32),
        speechSeconds: double(40),
        neededSeconds: double(48),
        snrDb: double(56),
      };
    });
  }
}

/**
 * @typedef {object} Library
 * @property {string} kernels "wasm", or "portable" in a build without SIMD.
 * @property {(setup: Setup) => Enrollment} enrollment
 * @property {(setup: Setup) => Session} session
 */

/**
 * @param {URL | string | BufferSource} source spkv.wasm, or its address.
 * @returns {Promise<Library>}
 */
export async function load(source) {
  if (source instanceof URL || typeof source === "string") {
    const response = await fetch(source);
    if (!response.ok) throw new Error(`cannot load ${source}: status ${response.status}`);
    return load(await response.arrayBuffer());
  }
  const imports = { env: { emscripten_notify_memory_growth() {} } };
  const core = new Core((await WebAssembly.instantiate(source, imports)).instance.exports);
  return {
    kernels: core.text(core.c.spkv_kernels_name()),
    enrollment: (setup) => new Enrollment(core, "enrollment", setup),
    session: (setup) => new Session(core, "session", setup),
  };
}
