// Calls shapes::area(int) 3 times, shapes::area(double) 5 times and shapes::burn once. With an argument,
// shapes::check throws through its caller.
#include <cstdio>
#include <stdexcept>

#include "known.h"

namespace shapes
{
STAYS_A_FUNCTION int area(int side)
{
    return side * side;
}

STAYS_A_FUNCTION double area(double side)
{
    return side * side;
}

STAYS_A_FUNCTION void burn()
{
    run_instructions(400000000);
}

STAYS_A_FUNCTION void check(int arguments)
{
    if (arguments > 1)
        throw std::runtime_error("caught");
}
} // namespace shapes

int main(int argc, char **)
{
    try {
        shapes::check(argc);
    } catch (const std::runtime_error &error) {
        return std::puts(error.what()) < 0;
    }
    double sum = 0;
    for (int i = 0; i < 3; i++)
        sum += shapes::area(i);
    for (int i = 0; i < 5; i++)
        sum += shapes::area(i + 0.5);
    shapes::burn();
    return sum < 0;
}
