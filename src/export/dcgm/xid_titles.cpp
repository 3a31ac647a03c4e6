#include <algorithm>

#include "base/text.hpp"
#include "export/dcgm/field.hpp"

namespace gpumeter::dcgm {
namespace {

/// The values of the label `err_msg`. They are identifiers, so their slips of spelling stay.
constexpr std::string_view titles = R"(
0=No Error
1 2 3 4 6 11 32=Invalid or corrupted push buffer stream
5 10 14 15 17 23 39 40 41 49 50 51 52 53 55=Unused
7=Invalid or corrupted push buffer address
8 43 46=GPU stopped processing
9=Driver error programming GPU
12=Driver error handling GPU exception
13=Graphics Engine Exception
16=Display engine hung
18=Bus mastering disabled in PCI Config Space
19 56=Display Engine error
20=Invalid or corrupted Mpeg push buffer
21=Invalid or corrupted Motion Estimation push buffer
22=Invalid or corrupted Video Processor push buffer
24=GPU semaphore timeout
25=Invalid or illegal push buffer stream
26=Framebuffer timeout
27 28 29 34 35 36 42 47 60 65=Video processor exception
30=GPU semaphore access error
31=GPU memory page fault
33 59=Internal micro-controller error
37 38=Driver firmware error
44=Graphics Engine fault during context switch
45=Preemptive cleanup, due to previous errors -- Most likely to see when running multiple cuda
48=Double Bit ECC Error
54=Auxiliary power is not connected to the GPU board
57=Error programming video memory interface
58=Unstable video memory interface detected
61=Internal micro-controller breakpoint/warning
62 169=Internal micro-controller halt
63=ECC page retirement or row remapping recording event
64=ECC page retirement or row remapper recording failure
66 67=Illegal access by driver
68=NVDEC0 Exception
69=Graphics Engine class error
70=CE3: Unknown Error
71=CE4: Unknown Error
72=CE5: Unknown Error
73=NVENC2 Error
74=NVLINK Error
75=CE6: Unknown Error
76=CE7: Unknown Error
77=CE8: Unknown Error
78=vGPU Start Error
79=GPU has fallen off the bus
80=Corrupted data sent to GPU
81=VGA Subsystem Error
82=NVJPG0 Error
83=NVDEC1 Error
84=NVDEC2 Error
85=CE9: Unknown Error
86=OFA Exception
87 90 91 108=Reserved
88=NVDEC3 Error
89=NVDEC4 Error
92=High single-bit ECC error rate
93=Non-fatal violation of provisioned InfoROM wear limit
94=Contained ECC error
95=Uncontained ECC error
96=NVDEC5 Error
97=NVDEC6 Error
98=NVDEC7 Error
99=NVJPG1 Error
100=NVJPG2 Error
101=NVJPG3 Error
102=NVJPG4 Error
103=NVJPG5 Error
104=NVJPG6 Error
105=NVJPG7 Error
106=SMBPBI Test Message
107=SMBPBI Test Message Silent
109=Context Switch Timeout  Error
110=Security Fault Error
111=Display Bundle Error Event
112=Display Supervisor Error
113=DP Link Training Error
114=Display Pipeline Underflow Error
115=Display Core Channel Error
116=Display Window Channel Error
117=Display Cursor Channel Error
118=Display Pixel Pipeline Error
119=GSP RPC Timeout
120=GSP Error
121=C2C Link Error
122=SPI PMU RPC Read Failure
123=SPI PMU RPC Write Failure
124=SPI PMU RPC Erase Failure
125=Inforom FS Failure
126=Robust Channel CE10 Error
127=Robust Channel CE11 Error
128=Robust Channel CE12 Error
129=Robust Channel CE13 Error
130=Robust Channel CE14 Error
131=Robust Channel CE15 Error
132=Robust Channel CE16 Error
133=Robust Channel CE17 Error
134=Robust Channel CE18 Error
135=Robust Channel CE19 Error
136=ALI Training Fail
137=NVLink Privilege Error
138=Robust Channel DLA Error
139=Robust Channel OFA1 Error
140=Unrecovered ECC Error
141=Robust Channel Fast Path Error
142=Robust Channel NVENVC3 Error
143=GPU Initialization Failure
144=NVLINK: Saw Error
145=NVLINK: RLW Error
146=NVLINK: TLW Error
147=NVLINK: TREX Error
148=NVLINK: NVLPW_CTRL Error
149=NVLINK: NETIR Error
150=NVLINK: MSE Error
151=Robust Channel Key rotation Error
152=Robust Channel DLA SMMU Error
153=Robust Channel DLA timeout Error
154=GPU Recovery Action Changed
155=NVLINK: SW Defined Error
156=Resource Retirement Event
157=Resource Retirement Failure
158=GPU Fatal Timeout
159=Robust Channel CHI Non-Data Error
160=Channel Retirement Event
161=Channel Retirement Failure
162=Power Smoothing HW Circuitry Reengaged
163=Power Smoothing HW Circuitry Disengaged
164=Power Smoothing HW Circuitry Low Lifetime
165=Power Smoothing HW Circuitry Lifetime Exhausted
166=NVLINK Secure Crypto Error
167=PCIE Fatal Timeout
168=Reduced GPU Memory Capacity (Errors found in write protection region)
170=NVLINK: Interrupt seen in CC mode
171=Uncorrectable DRAM Error
172=Uncorrectable SRAM Error
)";

}  // namespace

std::string_view xid_title(unsigned code) {
  const std::string wanted = std::to_string(code);
  for (const std::string_view line : split(titles, '\n')) {
    const auto [numbers, title] = cut(line, "=");
    if (numbers.contains(wanted) && std::ranges::count(split(numbers, ' '), wanted) > 0) return title;
  }
  return "Unknown Error";
}

}  // namespace gpumeter::dcgm
