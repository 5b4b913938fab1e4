// Compiled code that is stopped for collections, deoptimised, and left through null and stack faults.
import java.util.*;
import java.util.stream.*;

public class Safepoints {
    static int depth(int n) {
        return depth(n + 1) + 1;
    }

    static long work(int seed) {
        long sum = seed;
        Map<Integer, Object> map = new HashMap<>();
        for (int i = 0; i < 1000000; i++) {
            Object value = i < 700000 ? (Object)Integer.toString(i) : (Object)Long.valueOf(i);
            map.put(i % 5000, i % 100000 == 99999 ? null : value);
            try {
                sum = sum * 31 + map.get(i % 5000).hashCode() + 1000 / (i % 250000);
            } catch (NullPointerException | ArithmeticException e) {
                sum++;
            }
            if (i % 400000 == 0)
                System.gc();
        }
        try {
            return depth(0);
        } catch (StackOverflowError e) {
            return sum;
        }
    }

    public static void main(String[] arguments) throws Exception {
        System.out.println(IntStream.range(0, 4).parallel().mapToLong(Safepoints::work).boxed().collect(Collectors.toList()));
        System.out.println(new ProcessBuilder("sh", "-c", "exit 3").start().waitFor());
    }
}
