// Runs on the audio thread, and hands the microphone's samples to the page in chunks.

const CHUNK = 4096;

class Capture extends AudioWorkletProcessor {
  constructor() {
    super();
    this.chunk = new Float32Array(CHUNK);
    this.filled = 0;
  }

  /** @param {Float32Array[][]} inputs */
  process([[samples = new Float32Array()]]) {
    for (const sample of samples) {
      this.chunk[this.filled++] = sample;
      if (this.filled < CHUNK) continue;
      this.port.postMessage(this.chunk);
      this.filled = 0;
    }
    return true;
  }
}

registerProcessor("capture", Capture);
