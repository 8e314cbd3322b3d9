// A Rust program with generics, a trait and closures, over inlined iterators.
mod sieve {
    pub trait Test {
        fn accepts(&self, number: u64) -> bool;
    }

    pub struct Trial<T>(pub Vec<T>);

    impl<T: Copy + Into<u64>> Test for Trial<T> {
        #[inline(never)]
        fn accepts(&self, number: u64) -> bool {
            self.0.iter().all(|&divisor| number % divisor.into() != 0)
        }
    }

    #[inline(never)]
    pub fn count<T: Test>(test: &T, limit: u64) -> usize {
        (2..limit).filter(|&number| test.accepts(number)).count()
    }
}

fn main() {
    let limit = 1000 * std::env::args().count() as u64;
    println!("{}", sieve::count(&sieve::Trial((2u32..32).collect()), limit));
}
