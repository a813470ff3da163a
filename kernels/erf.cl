// The error function, a lane at a time. Mesa's library passes a vector of them
// through private memory.

#define DEFINE_ERF(n, half_n)                                                  \
  float##n lanes_erf##n(float##n x) {                                          \
    return (float##n)(lanes_erf##half_n(x.lo), lanes_erf##half_n(x.hi));       \
  }

#define lanes_erf erf
DEFINE_ERF(2, )
DEFINE_ERF(4, 2)
DEFINE_ERF(8, 4)
DEFINE_ERF(16, 8)
