// Threads, channels, unwinding, and a child that dies of the stack overflow which its runtime detects.
use std::{env, panic, process::Command, sync::mpsc, thread};

fn descend(depth: u64) -> u64 {
    let frame = [depth; 64];
    if depth == u64::MAX {
        return 0;
    }
    descend(depth + 1) ^ unsafe { std::ptr::read_volatile(&frame)[7] }
}

fn main() {
    if env::args().len() > 1 {
        println!("{}", descend(0));
    }
    panic::set_hook(Box::new(|_| {}));
    let (sender, receiver) = mpsc::sync_channel(4);
    for id in 0..4u64 {
        let sender = sender.clone();
        thread::spawn(move || {
            for i in 0..2000 {
                sender.send(panic::catch_unwind(|| id * 1000 / (i % 10)).unwrap_or(1)).unwrap();
            }
        });
    }
    drop(sender);
    println!("{}", receiver.iter().sum::<u64>());
    let child = Command::new(env::current_exe().unwrap()).arg("overflow").output().unwrap();
    println!("{:?} {}", child.status, String::from_utf8_lossy(&child.stderr).contains("overflowed its stack"));
}
