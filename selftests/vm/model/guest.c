// SPDX-License-Identifier: GPL-2.0
/* The running vCPU's registers, memory and local APIC. */

#include <string.h>

#include "vcpu.h"

#define APIC_BASE	0xfee00000
#define APIC_ID		(APIC_BASE + 0x20)
#define APIC_LVTPC	(APIC_BASE + 0x340)
#define LVT_DELIVERY	0x7ff		/* mode and vector, as in an MSI */
#define LVT_MASKED	BIT(16)

void guest_find_registers(struct vcpu *vcpu)
{
	static const char *const names[NR_REGS] = {
		"rax", "rbx", "rcx", "rdx", "rsp", "cr4",
	};
	g_autoptr(GArray) all = qemu_plugin_get_registers();

	vcpu->buffer = g_byte_array_new();
	for (unsigned int i = 0; i < all->len; i++) {
		const qemu_plugin_reg_descriptor *found =
			&g_array_index(all, qemu_plugin_reg_descriptor, i);

		for (unsigned int reg = 0; reg < NR_REGS; reg++)
			if (!strcmp(found->name, names[reg]))
				vcpu->regs[reg] = found->handle;
	}
}

static GByteArray *buffer_with(struct vcpu *vcpu, uint64_t value, size_t size)
{
	g_byte_array_set_size(vcpu->buffer, 0);
	return g_byte_array_append(vcpu->buffer, (uint8_t *)&value, size);
}

static uint64_t buffer_value(const struct vcpu *vcpu)
{
	uint64_t value = 0;

	memcpy(&value, vcpu->buffer->data, MIN(vcpu->buffer->len, sizeof(value)));
	return value;
}

uint64_t guest_get(struct vcpu *vcpu, enum reg reg)
{
	g_byte_array_set_size(vcpu->buffer, 0);
	qemu_plugin_read_register(vcpu->regs[reg], vcpu->buffer);
	return buffer_value(vcpu);
}

void guest_put(struct vcpu *vcpu, enum reg reg, uint64_t value)
{
	qemu_plugin_write_register(vcpu->regs[reg],
				   buffer_with(vcpu, value, sizeof(value)));
}

uint64_t guest_peek(struct vcpu *vcpu, uint64_t address)
{
	if (!qemu_plugin_read_memory_vaddr(address, vcpu->buffer, sizeof(uint64_t)))
		give_up("cannot read the guest at %#" PRIx64, address);
	return buffer_value(vcpu);
}

void guest_poke(struct vcpu *vcpu, uint64_t address, uint64_t value)
{
	if (!qemu_plugin_write_memory_vaddr(address,
					    buffer_with(vcpu, value, sizeof(value))))
		give_up("cannot write the guest at %#" PRIx64, address);
}

static uint32_t apic_read(struct vcpu *vcpu, uint64_t address)
{
	if (qemu_plugin_read_memory_hwaddr(address, vcpu->buffer, sizeof(uint32_t)))
		give_up("cannot read the APIC at %#" PRIx64, address);
	return buffer_value(vcpu);
}

static void apic_write(struct vcpu *vcpu, uint64_t address, uint32_t value)
{
	if (qemu_plugin_write_memory_hwaddr(address,
					    buffer_with(vcpu, value, sizeof(value))))
		give_up("cannot write the APIC at %#" PRIx64, address);
}

/*
 * Raise the interrupt that the APIC's entry for the PMU names, as an MSI to
 * this vCPU. It is taken at the end of the block. Returns false if it is masked.
 */
bool guest_interrupt(struct vcpu *vcpu, bool then_mask)
{
	uint32_t entry = apic_read(vcpu, APIC_LVTPC);

	if (entry & LVT_MASKED)
		return false;
	if (then_mask)
		apic_write(vcpu, APIC_LVTPC, entry | LVT_MASKED);
	apic_write(vcpu, APIC_BASE | apic_read(vcpu, APIC_ID) >> 24 << 12,
		   entry & LVT_DELIVERY);
	return true;
}
