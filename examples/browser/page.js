// Enrols from the microphone, and then judges each utterance while it is spoken.
import { load, SpkvError } from "./spkv.js";

/** @typedef {import("./spkv.js").Library} Library */
/** @typedef {import("./spkv.js").Result} Result */
/** @typedef {{hear: (samples: Float32Array) => void, free: () => void}} Stage */

const HEADLINES = { accept: "It is you", reject: "It is someone else", undecided: "Not sure yet" };

/** @type {Record<string, string>} */
const ADVICE = {
  "needs-more-speech": "Keep talking.",
  "too-noisy": "It is too noisy here.",
  clipped: "That is too loud for the microphone.",
  "unfamiliar-audio": "That does not sound like ordinary speech.",
};

const element = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
const button = /** @type {HTMLButtonElement} */ (element("enrol"));
const level = /** @type {HTMLMeterElement} */ (element("level"));
const progress = /** @type {HTMLProgressElement} */ (element("progress"));

/** @type {Stage | undefined} */
let stage;

/**
 * @param {string} headline
 * @param {string} detail
 */
function show(headline, detail, style = "") {
  // A screen reader announces every change, even one to the same text.
  if (element("headline").textContent !== headline) element("headline").textContent = headline;
  if (element("detail").textContent !== detail) element("detail").textContent = detail;
  element("panel").className = style;
}

/** @param {Stage} [next] */
function begin(next) {
  if (stage) stage.free();
  stage = next;
}

/** @param {unknown} error */
function fail(error) {
  begin();
  show("That did not work", error instanceof Error ? error.message : String(error), "error");
}

/** @param {Result} result */
function describe({ reason, rawScore, speechSeconds }) {
  return ADVICE[reason] || `Score ${rawScore.toFixed(2)}, from ${speechSeconds.toFixed(1)} s of speech.`;
}

/** @param {Result} result */
function record(result) {
  const item = document.createElement("li");
  item.className = result.decision;
  item.textContent = `${HEADLINES[result.decision]}. ${describe(result)}`;
  element("history").prepend(item);
}

/**
 * @param {Library} spkv
 * @param {number} rate
 * @param {Uint8Array} voiceprint
 * @returns {Stage}
 */
function verifying(spkv, rate, voiceprint) {
  const session = spkv.session({ rate, options: { window: 6 } });
  show("Enrolled", "Now say anything, or let someone else try.");
  return {
    hear(samples) {
      session.feed(samples);
      let result = session.verify(voiceprint);
      if (result.speakerStopped) {
        session.finish();
        result = session.verify(voiceprint);
        if (result.decision !== "undecided") record(result);
        if (result.reason === "needs-more-speech") session.continue();
        else session.reset();
      }
      if (result.reason === "no-speech") return;
      show(HEADLINES[result.decision], describe(result), result.decision);
    },
    free: () => session.free(),
  };
}

/**
 * @param {Library} spkv
 * @param {number} rate
 * @returns {Stage}
 */
function enrolling(spkv, rate) {
  const enrollment = spkv.enrollment({ rate });
  let refusal = "";
  element("history").replaceChildren();
  return {
    hear(samples) {
      enrollment.feed(samples);
      const { percent, reason } = enrollment.progress();
      progress.value = percent;
      show("Enrolling", ADVICE[reason] || refusal || "Talk in your usual voice, about anything.");
      if (percent < 100) return;
      try {
        begin(verifying(spkv, rate, enrollment.finish()));
      } catch (error) {
        if (!(error instanceof SpkvError && error.status === "too-little")) throw error;
        refusal = `Try again: ${error.message}.`;
      }
    },
    free: () => enrollment.free(),
  };
}

/** @param {Float32Array} samples */
function hear(samples) {
  const peak = samples.reduce((most, sample) => Math.max(most, Math.abs(sample)), 1e-5);
  level.value = 20 * Math.log10(peak);
  try {
    if (stage) stage.hear(samples);
  } catch (error) {
    fail(error);
  }
}

/** @returns {Promise<number>} Its sample rate. */
async function openMicrophone() {
  if (!window.isSecureContext) throw new Error("A microphone needs HTTPS or localhost.");
  // The browser's processing for calls changes a voice.
  const audio = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
  const stream = await navigator.mediaDevices.getUserMedia({ audio });
  const context = new AudioContext();
  await context.audioWorklet.addModule("capture.js");
  const capture = new AudioWorkletNode(context, "capture", {
    numberOfOutputs: 0,
    channelCount: 1,
    channelCountMode: "explicit",
  });
  capture.port.onmessage = (event) => hear(event.data);
  context.createMediaStreamSource(stream).connect(capture);
  await context.resume();
  return context.sampleRate;
}

async function main() {
  const spkv = await load("spkv.wasm");
  button.onclick = async () => {
    button.disabled = true;
    try {
      const rate = await openMicrophone();
      button.onclick = () => begin(enrolling(spkv, rate));
      begin(enrolling(spkv, rate));
      button.textContent = "Enrol again";
    } catch (error) {
      fail(error);
    }
    button.disabled = false;
  };
  button.disabled = false;
  show("Ready", "Your browser will ask for the microphone.");
}

main().catch(fail);
