// A C++ program with what makes names hard: templates, lambdas, operators, virtual calls and unnamed namespaces.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <memory>
#include <vector>

#define NOINLINE __attribute__((noinline))

namespace geometry {

template <typename T> struct Point {
    T x, y;
    Point operator-(const Point &other) const {
        return {x - other.x, y - other.y};
    }
    NOINLINE bool operator<(const Point &other) const {
        return x != other.x ? x < other.x : y < other.y;
    }
};

template <typename T> NOINLINE T cross(Point<T> a, Point<T> b) {
    return a.x * b.y - a.y * b.x;
}

struct Shape {
    virtual ~Shape() = default;
    virtual long area() const = 0;
};

class Polygon : public Shape {
  public:
    NOINLINE explicit Polygon(unsigned seed) {
        for (int i = 0; i < 500; i++)
            corners.push_back({rand_r(&seed) % 100, rand_r(&seed) % 100});
        std::sort(corners.begin(), corners.end());
    }
    long area() const override {
        long sum = 0;
        for (size_t i = 2; i < corners.size(); i++)
            sum += cross(corners[i] - corners[0], corners[i - 1] - corners[0]);
        return sum / 2;
    }

  private:
    std::vector<Point<long>> corners;
};

}  // namespace geometry

namespace {

NOINLINE long measure(const geometry::Shape &shape, int times) {
    auto once = [&shape](long sum) NOINLINE { return sum + shape.area(); };
    long sum = 0;
    while (times--)
        sum = once(sum);
    return sum;
}

}  // namespace

int main(int argc, char **argv) {
    clock_t deadline = (argc > 1 ? atol(argv[1]) : 1) * (CLOCKS_PER_SEC / 1000);
    long sum = 0;
    do
        sum += measure(*std::make_unique<geometry::Polygon>(sum), argc + 20);
    while (clock() < deadline);
    printf("%ld\n", sum);
}
