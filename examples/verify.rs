//! The ABI from Rust, with no C glue and no crates. The files are raw 16-bit mono PCM at 16 kHz.
//! Build: rustc verify.rs   usage: verify OWNER CALLER
use std::ffi::CStr;
use std::mem::size_of;
use std::os::raw::{c_char, c_void};
use std::ptr::null_mut;

type Handle = *mut c_void;

#[repr(C)]
struct Error { size: u32, status: i32, message: [c_char; 504] }

#[repr(C)]
struct Format { size: u32, rate: u32, channels: u32, encoding: i32 }

#[repr(C)]
#[derive(Default)]
struct Outcome {
    size: u32, decision: i32, reason: i32, speaker_stopped: u32,
    score: f64, raw_score: f64, llr: f64, speech_seconds: f64, needed_seconds: f64, snr_db: f64,
    first_sample: u64, end_sample: u64, index: u64, narrowband: u32, is_final: u32,
}

#[link(name = "spkv")]
extern "C" {
    fn spkv_enrollment_create(setup: Handle, format: &Format, out: &mut Handle, error: &mut Error) -> i32;
    fn spkv_enrollment_feed(it: Handle, samples: *const u8, count: u64, error: &mut Error) -> i32;
    fn spkv_enrollment_finish(it: Handle, voiceprint: &mut Handle, error: &mut Error) -> i32;
    fn spkv_enrollment_free(it: Handle);
    fn spkv_session_create(setup: Handle, format: &Format, out: &mut Handle, error: &mut Error) -> i32;
    fn spkv_session_feed(it: Handle, samples: *const u8, count: u64, error: &mut Error) -> i32;
    fn spkv_session_finish(it: Handle, error: &mut Error) -> i32;
    fn spkv_session_verify(it: Handle, voiceprint: Handle, out: &mut Outcome, error: &mut Error) -> i32;
    fn spkv_session_free(it: Handle);
    fn spkv_voiceprint_free(it: Handle);
    fn spkv_decision_name(decision: i32) -> *const c_char;
}

fn check(call: impl FnOnce(&mut Error) -> i32) -> Result<(), String> {
    let mut error = Error { size: size_of::<Error>() as u32, status: 0, message: [0; 504] };
    match call(&mut error) {
        0 => Ok(()),
        _ => Err(unsafe { CStr::from_ptr(error.message.as_ptr()) }.to_string_lossy().into()),
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let read = |index| std::fs::read(std::env::args().nth(index).unwrap_or_default());
    let (owner, caller) = (read(1)?, read(2)?);
    let format = Format { size: size_of::<Format>() as u32, rate: 16000, channels: 1, encoding: 1 };
    let mut outcome = Outcome { size: size_of::<Outcome>() as u32, ..Default::default() };
    let (mut enrollment, mut voiceprint, mut session) = (null_mut(), null_mut(), null_mut());
    unsafe {
        check(|e| spkv_enrollment_create(null_mut(), &format, &mut enrollment, e))?;
        check(|e| spkv_enrollment_feed(enrollment, owner.as_ptr(), owner.len() as u64 / 2, e))?;
        check(|e| spkv_enrollment_finish(enrollment, &mut voiceprint, e))?;
        check(|e| spkv_session_create(null_mut(), &format, &mut session, e))?;
        check(|e| spkv_session_feed(session, caller.as_ptr(), caller.len() as u64 / 2, e))?;
        check(|e| spkv_session_finish(session, e))?;
        check(|e| spkv_session_verify(session, voiceprint, &mut outcome, e))?;
        println!("{}", CStr::from_ptr(spkv_decision_name(outcome.decision)).to_str()?);
        spkv_session_free(session);
        spkv_voiceprint_free(voiceprint);
        spkv_enrollment_free(enrollment);
    }
    Ok(())
}
