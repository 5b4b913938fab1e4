// Usage: boxes N. Makes N allocations of 24 bytes; with --cfg own_allocator, out of a static array.
#[cfg(own_allocator)]
mod bump {
    use std::alloc::{GlobalAlloc, Layout};
    use std::sync::atomic::{AtomicUsize, Ordering};

    static mut HEAP: [u128; 1 << 16] = [0; 1 << 16];
    static USED: AtomicUsize = AtomicUsize::new(0);

    struct Bump;

    unsafe impl GlobalAlloc for Bump {
        unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
            let at = USED.fetch_add(layout.size() / 16 + 1, Ordering::Relaxed);
            std::ptr::addr_of_mut!(HEAP).cast::<u128>().add(at).cast()
        }
        unsafe fn dealloc(&self, _: *mut u8, _: Layout) {}
    }

    #[global_allocator]
    static ALLOCATOR: Bump = Bump;
}

fn main() {
    let rounds: u32 = std::env::args().nth(1).unwrap().parse().unwrap();
    for _ in 0..rounds {
        std::hint::black_box(Box::new([0u8; 24]));
    }
}
